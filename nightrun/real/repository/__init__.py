"""A user's repository as the product: its worktree, its checks and its feature list."""
