INSERT INTO sink VALUES (1, '100%%');
SELECT name, toFixedString('a', 2) FROM sink;
