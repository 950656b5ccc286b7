"""How far raters agree. docs/methods.md defines the figures."""
