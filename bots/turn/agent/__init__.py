"""A persona's model at work, as the speaker or as a specialist: prompt, tools and the loop."""
