"""What only a running monitor needs: the rolling window, the gate and shedding of load."""
