INSERT INTO daily_revenue
SELECT toDate(placed_at) AS day, toString(country), count(), sum(cents)
FROM shop.orders FINAL
WHERE day = '{{ ds }}'
GROUP BY day, country
