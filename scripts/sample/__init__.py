"""Records the sample study by driving real desktop applications under Xvfb."""
