"""What scattered points say of themselves: their noise, their bad picks, and the ground between them."""
