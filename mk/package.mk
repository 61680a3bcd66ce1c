# `make install`, `make chart` and `make deb`. The program itself prints its man page, its
# completions and the chart's manifests, so none of them can fall behind it.

BIN = $(DESTDIR)$(PREFIX)/bin
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: install chart deb
chart: $(BUILD)/muster
	rm -rf $(BUILD)/chart
	tools/chart.sh $< $(BUILD)/chart/muster

# It writes nothing under $(BUILD), where files of root's would be in the way of the next build.
install: $(BUILD)/muster
	install -D -m 755 $< "$(BIN)/muster"
	ln -sf muster "$(BIN)/kubectl-muster"
	$< manual | install -D -m 644 /dev/stdin "$(SHARE)/man/man1/muster.1"
	ln -sf muster.1 "$(SHARE)/man/man1/kubectl-muster.1"
	$< completion bash | install -D -m 644 /dev/stdin "$(SHARE)/bash-completion/completions/muster"
	$< completion zsh | install -D -m 644 /dev/stdin "$(SHARE)/zsh/site-functions/_muster"
	install -D -m 644 -t "$(SHARE)/doc/muster" README.md CONTRIBUTING.md LICENSE
	cp -R docs examples "$(SHARE)/doc/muster"
	tools/chart.sh $< "$(SHARE)/muster/chart"
	cp -R monitoring "$(SHARE)/muster"
	chmod -R u=rwX,go=rX "$(SHARE)/doc/muster" "$(SHARE)/muster"

deb: $(BUILD)/muster
	@tools/packages.sh check deb
	rm -rf $(BUILD)/deb $(BUILD)/muster_*.deb
	@$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(BUILD)/deb/root
	tools/deb.sh $(BUILD)/deb $(BUILD)
