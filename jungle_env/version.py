"""The name under which the rules, observations, action ids and dice streams are fixed."""

ENV_VERSION = "junglefeest_v0"
