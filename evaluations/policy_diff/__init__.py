"""Where one policy's actions differ from another's, and what each difference gains or costs."""
