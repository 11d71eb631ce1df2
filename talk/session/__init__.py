"""The audio session: it opens the devices, feeds the turn policy and carries out its actions."""
