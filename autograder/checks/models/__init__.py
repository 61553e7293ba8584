"""The stand-in models, probes and judges behind the checks of lessons 6 to 8."""
