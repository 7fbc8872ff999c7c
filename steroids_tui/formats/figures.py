"""Durations, costs and overlong texts, worded alike in every format."""


def span(seconds: float) -> str:
    if 0 < seconds < 1:
        return "under 1s"
    minutes, rest = divmod(max(round(seconds), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02d}m"
    return f"{minutes}m {rest:02d}s" if minutes else f"{rest}s"


def money(cost: float, currency: str = "USD") -> str:
    if 0 < cost < 0.01:
        return f"under {money(0.01, currency)}"
    return f"${cost:,.2f}" if currency in ("", "USD") else f"{cost:,.2f} {currency}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"
