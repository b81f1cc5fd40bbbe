CREATE TABLE orders (id integer PRIMARY KEY, cents integer NOT NULL);
INSERT INTO orders VALUES (1, 1250), (2, 899), (3, 4000);
