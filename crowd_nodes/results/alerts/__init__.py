"""Alerts: when they are raised, how they are worded, logged and sent."""
