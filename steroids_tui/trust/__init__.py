"""What a project may run or reach only once the person has agreed."""
