# Embeds the manifests of `muster install`, and the page. The folders are prerequisites too, so that
# removing a file is noticed.

MANIFESTS := $(sort $(shell find deploy -name '*.yaml' -not -path 'deploy/chart/*'))
PAGE_FILES := $(sort $(wildcard page/*))

$(EMBEDDED): tools/embed.sh $(MANIFESTS) $(PAGE_FILES) $(dir $(MANIFESTS) $(PAGE_FILES))
	@mkdir -p $(@D)
	@tools/embed.sh $(MANIFESTS) $(PAGE_FILES) > $@
