PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test check format wheel-check pin

demo: .venv/installed
	$(BIN)/pytest scenarios/ --policy policies/walker.onnx

test: .venv/installed
	$(BIN)/pytest tests/ -n auto --dist worksteal

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# Builds the wheel and uses it from a clean environment outside the checkout.
wheel-check:
	PYTHON=$(PYTHON) .ci/check-wheel

# Rewrites the pinned versions. It needs uv. Dask is among them, since it caps a library that the harness itself uses.
pin:
	uv pip compile pyproject.toml --extra dev --extra cluster --universal --python-version $$(cat .python-version) --upgrade --no-header --no-annotate -o requirements.txt

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	@echo "Installing. The first time, pip compiles PyBullet, which takes some minutes."
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
