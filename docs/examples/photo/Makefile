CFLAGS = -O2 -g -fopenmp -ffp-contract=off

photo: main.o filters.o scene.o
	$(CC) $(CFLAGS) $^ -o $@

main.o filters.o scene.o: photo.h
