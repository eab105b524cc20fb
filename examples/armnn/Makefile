# Needs Debian's libarmnn-dev and libarmnn-cpuref-backend22, and armnn-py on the PATH. OUT is where the results go.
OUT ?= build
ARMNN_PY_INCLUDE ?= $(shell armnn-py include-dir)
CXXFLAGS ?= -O1 -Wall -Wextra

$(OUT)/libarmnn_backend.so: backend.cpp
	mkdir -p "$(OUT)"
	$(CXX) -std=c++17 $(CPPFLAGS) $(CXXFLAGS) -I"$(ARMNN_PY_INCLUDE)" -shared -fPIC $< -o "$@" $(LDFLAGS) -larmnn

$(OUT)/findings: ../findings/armnn.cpp
	mkdir -p "$(OUT)"
	$(CXX) -std=c++17 $(CPPFLAGS) $(CXXFLAGS) $< -o "$@" $(LDFLAGS) -larmnn

.PHONY: findings
findings: $(OUT)/findings
	"$<"
