"""`RecordRegret`: the regret of any player, from what each of its real moves costs."""
