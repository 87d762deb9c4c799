ifdef ROS_DISTRO
# .venv builds on the sourced ROS. pyenv must not swap its Python for that of .python-version.
PYTHON ?= PYENV_VERSION=system python3
VENV_FLAGS := --system-site-packages
else
VERSION := $(file < .python-version)
PYTHON ?= python$(VERSION)
RUN_GROUPS := --group libraries --group ros
BUILD_GROUPS := --group ros-build
endif
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile
VENV := .venv/.for-$(or $(ROS_DISTRO),$(VERSION))
OPEN3D_LOADS := libegl1 libgfortran5 libgl1 libgomp1 libidn2-0 libudev1 libusb-1.0-0 libx11-6
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE
# pip compiles nothing here, so without the cache each process would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup test lint compiled bench endurance installs system

demo: .venv/.package
	$(BIN)/ros-adds demo

setup: .venv/.tools

lint: .venv/.linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: .venv/.linters
	$(MAKE) -j2 .venv/.tools lint compiled
	@# loadscope keeps the tests that share a run on one worker. Those over DDS mostly wait.
	$(BIN)/python -m pytest -q -n 3 --dist loadscope

# Once, and not in each test's process at the same time.
compiled: .venv/.package
	$(BIN)/python -c "import ros_adds.live.monitor, ros_adds.metrics.search.kernel; \
	ros_adds.compiling.load_loops()"

bench: .venv/.bench
	$(BIN)/python -m bench

endurance: .venv/.bench
	$(BIN)/python -m bench.endurance

installs: system
	$(PYTHON) scripts/try_install.py humble jazzy lyrical pip

system:
	@scripts/system_packages $(OPEN3D_LOADS)

$(VENV):
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Run this first: $(if $(ROS_DISTRO),sudo \
	apt-get install python3-venv,uv python install $(VERSION) (or get python$(VERSION) with its venv \
	module in another way))" >&2; exit 1; }
	$(PYTHON) -m venv --clear $(VENV_FLAGS) .venv
	@# Dependency groups need this pip.
	$(PIP) 'pip>=25.1'
	touch .venv/COLCON_IGNORE $@

.venv/.package: $(VENV) setup.py pyproject.toml requirements/runtime.txt | system
	$(PIP) -e . $(RUN_GROUPS)
	@# An editable install has no share or lib folder, where ros2 launch and ros2 run look.
	mkdir -p .venv/share/ament_index/resource_index/packages .venv/share/ros_adds .venv/lib/ros_adds
	cp resource/ros_adds .venv/share/ament_index/resource_index/packages/
	rm -rf .venv/share/ros_adds/*
	cp -rs "$(CURDIR)/launch" "$(CURDIR)/config" "$(CURDIR)/package.xml" .venv/share/ros_adds/
	cp scripts/monitor .venv/lib/ros_adds/
	touch $@

.venv/.linters: .venv/.package
	$(PIP) --group test $(BUILD_GROUPS)
	touch $@

.venv/.tools: .venv/.linters scripts/build_messages.py
	@scripts/system_packages g++
	$(BIN)/python scripts/build_messages.py
	touch $@

.venv/.bench: .venv/.tools
	$(PIP) --group bench
	touch $@
