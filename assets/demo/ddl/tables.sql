CREATE DATABASE IF NOT EXISTS shop;
CREATE DATABASE IF NOT EXISTS reports;

CREATE TABLE IF NOT EXISTS shop.orders (
    id UInt64,
    country FixedString(2),
    cents UInt32,
    placed_at DateTime('Europe/Berlin')
) ENGINE = ReplacingMergeTree ORDER BY id;

CREATE TABLE IF NOT EXISTS shop.currencies (code String, name String) ENGINE = MergeTree ORDER BY code;

CREATE TABLE IF NOT EXISTS shop.exchange_rates (day Date, currency String, rate Float64)
ENGINE = ReplacingMergeTree ORDER BY (day, currency);

CREATE TABLE IF NOT EXISTS reports.daily_revenue (day Date, country String, orders UInt64, cents UInt64)
ENGINE = ReplacingMergeTree ORDER BY (day, country);
