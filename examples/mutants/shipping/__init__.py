"""What a parcel costs to send."""

FREE_FROM = 100


def boxes(weight):
    count = 0
    while weight > 0:
        weight -= 10
        count += 1
    return count


def price(weight, value):
    if weight > 60:
        raise ValueError
    if value >= FREE_FROM:
        return 0
    return 3 + 4 * boxes(weight)
