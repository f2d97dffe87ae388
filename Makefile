BUILD ?= build
# The system's Python, because that is where Debian's pytest is installed.
PYTHON ?= /usr/bin/python3
CMAKE_FLAGS ?=
PREFIX ?= /usr/local

export DOTNET_NOLOGO = 1
export DOTNET_CLI_TELEMETRY_OPTOUT = 1

.PHONY: all windows install package package-linux package-windows \
        test test-sanitized demo bench fuzz lint clean

all:
	@scripts/setup build
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD)

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

package: package-linux package-windows

package-linux: all
	@scripts/setup package
	scripts/package linux $(BUILD) $(BUILD)/packages

package-windows:
	scripts/windows zip $(BUILD)/windows $(BUILD)/packages
	scripts/package windows $(BUILD)/windows $(BUILD)/packages

windows:
	@scripts/windows build $(BUILD)/windows $(filter -DCLRLENS_WERROR%,$(CMAKE_FLAGS))

test:
	@scripts/setup test
	@$(MAKE) --no-print-directory all windows
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -j 2
	CLRLENS_BUILD=$(BUILD) $(PYTHON) -m pytest -n 2 $(PYTEST_FLAGS)

test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitized CMAKE_FLAGS=-DCLRLENS_SANITIZE=ON

demo: all
	@scripts/setup sdk
	@examples/demo $(BUILD)

bench: all
	@scripts/setup bench
	CLRLENS_BUILD=$(BUILD) $(PYTHON) bench/run.py $(BENCH)

fuzz: all
	@scripts/setup fuzz
	CLRLENS_BUILD=$(BUILD) scripts/fuzz $(FUZZ)

lint:
	@scripts/setup lint
	@$(MAKE) --no-print-directory all windows
	CLRLENS_BUILD=$(BUILD) scripts/lint

clean:
	rm -rf $(BUILD)
