"""The paper's experiments: arrays and settings in, records out. Errors are in percent."""
