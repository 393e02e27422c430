/*
 * replay.c
 *		Feeds files to a fuzzer's entry point and prints TAP, so that kept inputs are tests that
 *		need no libFuzzer.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The buffer has the input's exact size, so that ASan sees a read past its end. */
static void
replay(const char *path)
{
	struct stat status;
	FILE *file = fopen(path, "rb");
	if (file == NULL || fstat(fileno(file), &status) != 0)
	{
		perror(path);
		exit(1);
	}
	uint8_t *data = malloc(status.st_size);
	size_t size = fread(data, 1, status.st_size, file);
	fclose(file);
	LLVMFuzzerTestOneInput(data, size);
	free(data);
}

int
main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc == 1)
		puts("1..0 # SKIP no kept inputs");
	else
		printf("1..%d\n", argc - 1);
	for (int i = 1; i < argc; i++)
	{
		printf("# %s\n", argv[i]);
		replay(argv[i]);
		printf("ok %d\n", i);
	}
	return 0;
}
