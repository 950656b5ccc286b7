"""Tasks, runs, steps, actions, screenshots and the replay viewer."""
