"""The pages on which a lead runs the team."""
