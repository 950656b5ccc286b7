"""The pages on which a lead watches progress and quality."""
