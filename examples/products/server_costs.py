"""The published cost of testing each product of the server, paid as its last feature comes."""

PRODUCTS = {
    "Production Apache MySQL": 2.10,
    "Production Nginx MySQL": 2.40,
    "Development Apache MySQL": 1.10,
    "Development Nginx MySQL": 1.30,
    "Development Apache SQLServer": 1.20,
    "Development Nginx SQLServer": 1.00,
    "Production Monitoring Nagios Apache MySQL": 2.50,
    "Production Monitoring Nagios Nginx MySQL": 2.80,
    "Development Monitoring Nagios Apache MySQL": 2.30,
    "Development Monitoring NewRelic Apache MySQL": 2.20,
    "Development Monitoring Nagios Apache SQLServer": 2.20,
    "Development Monitoring NewRelic Apache SQLServer": 2.10,
    "Development Monitoring Nagios Nginx MySQL": 2.40,
    "Development Monitoring NewRelic Nginx MySQL": 2.30,
    "Development Monitoring Nagios Nginx SQLServer": 2.20,
    "Development Monitoring NewRelic Nginx SQLServer": 2.10,
}
CORE = {"Server", "Roles", "Web", "Database", "Environment"}
COSTS = {frozenset(CORE.union(names.split())): cost for names, cost in PRODUCTS.items()}


def cost(before, feature):
    return COSTS.get(before | {feature}, 0)
