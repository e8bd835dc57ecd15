PYTHON ?= python3

# Python inside QGIS: an installed 3.40 or later if there is one, otherwise one fetched from conda-forge.
QGIS_PYTHON = $(PYTHON) -I scripts/environment.py $(if $(QGIS_VERSION),--qgis-version $(QGIS_VERSION))
TEST_PYTHON = $(QGIS_PYTHON) --test-packages
PACKAGE = $(PYTHON) -I scripts/package.py
# Of flake8-qgis: importing PyQt other than through QGIS, and all that Qt 6 has removed or changed.
QT6_RULES = QGS103,QGS104,QGS107,QGS4

.PHONY: help demo screenshots reference translations test test-windows lint format bench zip install
.NOTPARALLEL:

help:
	@echo 'make demo      build the 3D model of the example field, and draw it'
	@echo 'make screenshots  redraw the pictures in docs/images, through the QGIS desktop (needs xvfb-run)'
	@echo 'make reference regenerate docs/reference.md from the tools'
	@echo 'make translations  list new English texts in the .ts files'
	@echo 'make test      run the tests (ARGS="-k fault" goes to pytest)'
	@echo 'make test-windows  run the tests of the numerics on Windows Python with numpy 1.26 (needs wine)'
	@echo 'make lint      check the code with ruff, flake8-qgis, mypy and Bandit'
	@echo 'make format    reformat the code and apply the safe fixes'
	@echo 'make bench     compare accuracy and speed with other gridders (DATA=folder, ARGS=options)'
	@echo 'make zip       build the plugin zip in dist/'
	@echo 'make install   copy the plugin into your QGIS profile (PROFILE=name, or PLUGINS=folder)'
	@echo 'Add QGIS_VERSION=3.40 to use that version of QGIS.'

demo:
	@$(QGIS_PYTHON) -- -m faultgrid.scripts.demo

screenshots:
	@$(TEST_PYTHON) -- -m faultgrid.scripts.screenshots

reference:
	@$(QGIS_PYTHON) -- -m faultgrid.scripts.reference

translations:
	@$(QGIS_PYTHON) -- -m faultgrid.scripts.translations

test:
	@$(TEST_PYTHON) -- -m pytest $(ARGS)

test-windows:
	@$(PYTHON) -I scripts/windows.py -m pytest -p no:cacheprovider test/algorithms $(ARGS)

# mypy names a package after its folder, so it reads the checkout through a link called faultgrid.
lint:
	@$(TEST_PYTHON) -- -m ruff check
	@$(TEST_PYTHON) -- -m ruff format --check
	@$(TEST_PYTHON) -- -m flake8 --isolated --select $(QT6_RULES) *.py algorithms processing_provider benchmark scripts test
	@MYPYPATH=.environments/path $(TEST_PYTHON) -- -m mypy --package faultgrid
	@$(TEST_PYTHON) -- -m bandit --quiet --configfile pyproject.toml --recursive *.py algorithms processing_provider

format:
	@$(TEST_PYTHON) -- -m ruff check --fix-only
	@$(TEST_PYTHON) -- -m ruff format

bench:
	@$(TEST_PYTHON) -- -m faultgrid.benchmark $(if $(DATA),--data "$(DATA)") $(ARGS)

zip:
	@$(PACKAGE) zip

install:
	@$(PACKAGE) install $(if $(PROFILE),--profile "$(PROFILE)") $(if $(PLUGINS),--plugins "$(PLUGINS)")
