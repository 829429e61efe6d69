"""The one type of policy. It lives beside the games because environments, solvers and agents all hold policies."""
