"""From arrays to layers and files, and where those go."""
