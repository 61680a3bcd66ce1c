# With STAY=1 the cluster stays up, and busy, so that its page can be looked at.

.PHONY: demo
demo:
	@tools/packages.sh install build demo
	@$(MAKE) $(IN_PARALLEL) $(BUILD)/muster
	@MUSTER=$(BUILD)/muster $(PYTHON) -m tools.demo $(if $(STAY),--stay)
