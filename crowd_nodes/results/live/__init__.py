"""What is known of each vehicle right now, for the console and the alerts."""
