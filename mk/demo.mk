# With STAY=1 the demo's cluster stays up, and busy, so that its page can be looked at. The
# sandbox is an empty one.

.PHONY: demo sandbox
demo:
	@tools/packages.sh install build demo
	@$(MAKE) $(IN_PARALLEL) $(BUILD)/muster
	@MUSTER=$(BUILD)/muster $(PYTHON) -m tools.demo $(if $(STAY),--stay)

sandbox:
	@tools/packages.sh install build demo
	@$(MAKE) $(IN_PARALLEL) $(BUILD)/muster
	@MUSTER=$(BUILD)/muster $(PYTHON) -m tools.sandbox
