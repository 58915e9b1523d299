"""The pages that answers cite and the searches behind them. Nothing here affects a score or a rank."""
