if HAVE_SCDOC
man1_MANS = docs/sbx.1
man5_MANS = docs/sbx-policy.5
endif
CLEANFILES += $(man1_MANS) $(man5_MANS)

docs/%: $(srcdir)/docs/%.scd
	$(AM_V_GEN)$(MKDIR_P) docs && $(SCDOC) <$< >$@.part && mv $@.part $@

# Run this after changing a command's help.
.PHONY: update-manual
update-manual: sbx$(EXEEXT)
	$(srcdir)/tests/tools/manual ./sbx$(EXEEXT) <$(srcdir)/docs/sbx.1.scd >manual.part
	mv manual.part $(srcdir)/docs/sbx.1.scd
