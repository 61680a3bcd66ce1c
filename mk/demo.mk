.PHONY: demo
demo:
	@tools/packages.sh install build demo
	@$(MAKE) $(IN_PARALLEL) $(BUILD)/muster
	@MUSTER=$(BUILD)/muster $(PYTHON) -m tools.demo
