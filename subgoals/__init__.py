"""Plans, the step-labelling screen and subgoal scoring."""
