"""The benchmark's regular tables. Each function makes `draw.rows` rows."""

import polars as pl

from bench.draw import SCRIPTS, Draw

SECOND = 1_000_000
MILLISECOND = 1_000
COUNTRIES = ["US", "DE", "GB", "FR", "IN", "BR", "JP", "CA", "ES", "IT", "AU", "NL", "MX", "SE"]
DEVICES = {"mobile": 58.0, "desktop": 35.0, "tablet": 6.0, "tv": 1.0}


def taxi(draw: Draw) -> pl.DataFrame:
    """Trips with the numeric and time columns of New York's yellow cab records."""
    pickup = draw.times(days=31, step=SECOND, jitter=3600)
    miles = draw.amounts(1.8, 0.9)
    seconds = (miles * draw.amounts(260, 0.35) + 90).cast(pl.Int64)
    fare = (3 + 0.7 * (miles * 4 + seconds / 150).floor()).round(2)
    payment = draw.weighted({1: 78, 2: 19, 4: 2, 3: 1})
    tip_rate = draw.weighted({0.2: 48, 0.25: 14, 0.15: 12, 0.1: 11, 0.3: 7, 0.0: 8})
    extra = draw.weighted({0.0: 42, 2.5: 25, 1.0: 19, 5.0: 7, 3.5: 5, 6.0: 1, 7.5: 1})
    charges = {
        "fare_amount": fare,
        "extra": extra,
        "mta_tax": draw.weighted({0.5: 99, 0.0: 1}),
        "tip_amount": ((fare + extra + 4) * tip_rate * (payment == 1).cast(pl.Int8)).round(2),
        "tolls_amount": draw.weighted({0.0: 92, 6.94: 7, 13.38: 0.5, 15.38: 0.3, 3.18: 0.2}),
        "improvement_surcharge": draw.weighted({1.0: 99, 0.3: 0.6, 0.0: 0.4}),
        "congestion_surcharge": draw.weighted({2.5: 92, 0.0: 8}),
        "airport_fee": draw.weighted({0.0: 92, 1.75: 8}),
    }
    return pl.DataFrame(
        {
            "VendorID": draw.weighted({2: 75, 1: 24.9, 6: 0.1}),
            "tpep_pickup_datetime": pickup,
            "tpep_dropoff_datetime": pickup + (seconds * SECOND).cast(pl.Duration("us")),
            "passenger_count": draw.gaps(draw.weighted({1: 76, 2: 15, 3: 4, 4: 3, 5: 2}), 0.04),
            "trip_distance": miles,
            "RatecodeID": draw.gaps(draw.weighted({1: 94, 2: 3.5, 5: 1, 99: 1, 3: 0.5}), 0.04),
            "PULocationID": draw.ids(265),
            "DOLocationID": draw.ids(265),
            "payment_type": payment,
            **charges,
            "total_amount": pl.DataFrame(charges).sum_horizontal().round(2),
        }
    )


def events(draw: Draw, words: pl.Series | None = None, gaps: float = 1) -> pl.DataFrame:
    """A shop's click stream. Titles hold commas and quotes; `gaps` scales the empty fields."""
    words = draw.words(20_000) if words is None else words
    catalogue = Draw(int(draw.random.integers(1 << 32)), 50_000)
    endings = catalogue.weighted({"": 55, ", black": 15, ", set of 2": 15, ' 12"': 8, ", XL": 7})
    products = pl.DataFrame(
        {
            "product_id": catalogue.integers(1_000_000, 60_000_000),
            "title": catalogue.phrases(words, 4).str.to_titlecase() + endings,
            "category": catalogue.pick(draw.phrases(words, 2, 120).str.replace_all(" ", ".")),
            "brand": catalogue.gaps(catalogue.pick(words.tail(3000)), 0.14 * gaps),
            "price": catalogue.amounts(45, 1.2),
        }
    )[draw.ranks(catalogue.rows)]
    return pl.DataFrame(
        {
            "event_time": draw.times(days=7, step=MILLISECOND),
            "event_id": draw.uuids(),
            "event_type": draw.weighted({"view": 88, "cart": 7, "remove": 2, "purchase": 3}),
            "user_id": draw.gaps(draw.ids(800_000, first=510_000_000), 0.08 * gaps),
            **products.to_dict(),
            "quantity": draw.gaps(draw.weighted({1: 80, 2: 12, 3: 5, 4: 3}), 0.6 * gaps),
            "country": draw.pick(COUNTRIES),
            "device": draw.weighted(DEVICES),
            "is_member": draw.chance(0.3),
        }
    )


def events_without_gaps(draw: Draw) -> pl.DataFrame:
    """For quoting every field, where readers disagree on whether `""` is a null."""
    return events(draw, gaps=0)


def events_in_many_scripts(draw: Draw) -> pl.DataFrame:
    words = pl.concat([draw.words(5000, script) for script in SCRIPTS]).shuffle(seed=1)
    return events(draw, words).with_columns(search=draw.gaps(draw.phrases(words, 3), 0.3))


def sales(draw: Draw) -> pl.DataFrame:
    """Order lines in 55 columns, many of them mostly null, with a list and a struct."""
    words = draw.words(20_000)
    names = words.str.to_titlecase()
    ordered = draw.times(days=365, step=SECOND)
    price, quantity = draw.amounts(30, 1.0), draw.weighted({1: 65, 2: 18, 3: 9, 5: 5, 10: 3})
    customer = draw.ids(200_000)
    first, last = names.gather(customer % 3001), names.gather(customer % 19_997)
    address = {
        "street": draw.integers(1, 400).cast(pl.String) + " " + draw.pick(names) + " Road",
        "city": draw.pick(names.tail(2000)),
        "postcode": draw.ids(30_000, first=1000).cast(pl.String).str.zfill(5),
        "country": draw.pick(COUNTRIES),
    }
    filled = {
        "order_id": pl.Series(range(70_000_000, 70_000_000 + draw.rows)),
        "ordered_at": ordered,
        "status": draw.weighted({"delivered": 80, "shipped": 10, "open": 6, "cancelled": 4}),
        "channel": draw.weighted({"web": 55, "app": 30, "store": 12, "phone": 3}),
        "customer_id": customer,
        "customer_name": first + " " + last,
        "email": (first + "." + last + "@example.com").str.to_lowercase(),
        "segment": draw.weighted({"consumer": 70, "business": 22, "public": 8}),
        "sku": "SKU-" + draw.ids(40_000, first=100_000).cast(pl.String),
        "product": draw.pick(draw.phrases(names, 3, 40_000)),
        "category": draw.pick(words.tail(60)),
        "quantity": quantity,
        "unit_price": price,
        "tax": (price * quantity * 0.19).round(2),
        "total": (price * quantity * 1.19).round(2),
        "currency": draw.weighted({"USD": 50, "EUR": 35, "GBP": 10, "JPY": 5}),
        "payment": draw.weighted({"card": 65, "wallet": 20, "invoice": 10, "cash": 5}),
        "is_gift": draw.chance(0.05),
        "first_order": draw.chance(0.2),
        "warehouse": draw.ids(40),
        "tags": draw.phrases(words.tail(80), 2).str.split(" "),
        "address": pl.DataFrame(address).to_struct(),
    }

    def later(days: int) -> pl.Series:
        return ordered + (draw.integers(3600, days * 86_400) * SECOND).cast(pl.Duration("us"))

    sparse = {
        "shipped_at": (later(3), 0.1),
        "delivered_on": (later(9).dt.date(), 0.2),
        "returned_on": (later(40).dt.date(), 0.93),
        "carrier": (draw.pick(names.tail(9)), 0.1),
        "tracking": ("TR" + draw.integers(10**11, 10**12).cast(pl.String), 0.25),
        "shipping": (draw.weighted({0.0: 50, 4.99: 30, 7.5: 15, 14.9: 5}), 0.15),
        "weight_kg": (draw.amounts(0.9, places=3), 0.3),
        "length_cm": (draw.integers(5, 120), 0.6),
        "width_cm": (draw.integers(5, 80), 0.6),
        "height_cm": (draw.integers(1, 60), 0.6),
        "discount": (draw.amounts(5), 0.7),
        "coupon": (draw.pick(words.tail(300).str.to_uppercase()), 0.85),
        "refund": (draw.amounts(30), 0.93),
        "return_reason": (draw.pick(["too small", "damaged", "late", "not as shown"]), 0.93),
        "rating": (draw.weighted({5: 55, 4: 22, 3: 9, 2: 5, 1: 9}), 0.8),
        "review": (draw.phrases(words, 18), 0.92),
        "gift_note": (draw.phrases(words, 7), 0.97),
        "campaign": (draw.pick(words.tail(500)), 0.6),
        "source": (draw.pick(["search", "direct", "mail", "social", "partner"]), 0.4),
        "device": (draw.weighted(DEVICES), 0.15),
        "visit_id": (draw.uuids(), 0.5),
        "store_id": (draw.ids(900), 0.88),
        "agent_id": (draw.ids(3000), 0.85),
        "points": (draw.integers(0, 5000), 0.55),
        "tier": (draw.pick(["bronze", "silver", "gold"]), 0.55),
        "age": (draw.integers(18, 85), 0.5),
        "newsletter": (draw.chance(0.4), 0.35),
        "instalments": (draw.pick([3, 6, 12]), 0.9),
        "risk": (draw.amounts(0.03, places=4), 0.35),
        "latitude": (draw.amounts(45, 0.12, places=5), 0.7),
        "longitude": (draw.amounts(12, 0.6, places=5), 0.7),
        "colour": (draw.pick(["black", "white", "blue", "red", "grey", "green"]), 0.45),
        "size": (draw.pick(["M", "L", "S", "XL", "XS"]), 0.65),
    }
    return pl.DataFrame(filled | {name: draw.gaps(*column) for name, column in sparse.items()})


def articles(draw: Draw) -> pl.DataFrame:
    """Bodies of a few kilobytes, with commas, quotes and line breaks inside."""
    words = draw.words(50_000)
    marks = {"": 860.0, ",": 65.0, ".": 60.0, ".\n": 10.0, '"': 5.0}
    prose = words + Draw(1, len(words)).weighted(marks)
    return pl.DataFrame(
        {
            "id": range(draw.rows),
            "published": draw.times(days=900, step=SECOND),
            "title": draw.phrases(words, 7).str.to_titlecase(),
            "body": draw.phrases(prose, 600),
        }
    )


def features(draw: Draw) -> pl.DataFrame:
    """2,000 columns of counts, measurements and answers."""
    kinds = (
        lambda: draw.ids(1000, first=0),
        lambda: draw.amounts(10),
        lambda: draw.gaps(draw.amounts(1, places=3), 0.4),
        lambda: draw.integers(0, 5),
        lambda: draw.gaps(draw.pick(["low", "medium", "high", "unsure"]), 0.2),
    )
    return pl.DataFrame({f"feature_{n}": kinds[n % len(kinds)]() for n in range(2000)})


def readings(draw: Draw) -> pl.DataFrame:
    """Computed doubles, which print with 16 or 17 digits."""
    scales = {f"x{n}": 10.0 ** (n % 6 - 2) for n in range(12)}
    return pl.DataFrame({name: draw.random.normal(0, by, draw.rows) for name, by in scales.items()})
