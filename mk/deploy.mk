# Embeds the manifests of `muster install`. The folders are prerequisites too, so that removing a
# file is noticed.

MANIFESTS := $(sort $(shell find deploy -name '*.yaml' -not -path 'deploy/chart/*'))

$(EMBEDDED): tools/embed.sh $(MANIFESTS) $(dir $(MANIFESTS))
	@mkdir -p $(@D)
	@tools/embed.sh $(MANIFESTS) > $@
