"""Call the function that the rule names."""

from sdlrepro.pipeline.calls import call

run = call
