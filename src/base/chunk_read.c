/*
 * chunk_read.c
 *	  Opening an encoded chunk. Sizes are checked at once; codes and offsets as they are used.
 */
#include "base/chunk_format.h"

typedef struct Reader
{
	EqlHeap *heap;
	EqlText left;
} Reader;

static const int64_t null_value = EQL_NULL_BITS;
static const uint16_t null_code = 0;

static void
check(const Reader *reader, bool sound)
{
	if (!sound)
		eql_fail(reader->heap->host, EQL_ERROR_CORRUPT, -1, "chunk of events is damaged");
}

static const void *
take(Reader *reader, size_t length)
{
	check(reader, length <= reader->left.length);
	reader->left.bytes += length;
	reader->left.length -= length;
	return reader->left.bytes - length;
}

static EqlChunkColumn
read_column(Reader *reader, int rows)
{
	const uint8_t *header = take(reader, 2);
	size_t entries = header[1] == EQL_SPREAD_EACH ? (size_t) rows : 1;
	EqlChunkColumn column = {.type = header[0],
							 .mask = header[1] == EQL_SPREAD_EACH ? ~0 : 0,
							 .values = &null_value,
							 .codes = &null_code};

	check(reader, (header[0] & ~EQL_TYPE_ARRAY) <= EQL_TYPE_JSON && header[1] <= EQL_SPREAD_RUNS);
	if (header[1] == EQL_SPREAD_NULL)
		return column;
	if (header[1] == EQL_SPREAD_RUNS)
	{
		column.nruns = *(const EqlUnaligned16 *) take(reader, sizeof(uint16_t));
		column.runs = take(reader, (size_t) column.nruns * sizeof(EqlChunkRun));
		check(reader, !eql_is_blob(column.type) && column.type != EQL_TYPE_FLOAT &&
						  column.nruns > 0 && column.runs[column.nruns - 1].end == rows);
		return column;
	}
	if (!eql_is_blob(column.type))
	{
		column.values = take(reader, entries * sizeof(int64_t));
		return column;
	}
	column.nwords = *(const EqlUnaligned16 *) take(reader, sizeof(uint16_t));
	check(reader, column.nwords > 0);
	column.codes = take(reader, entries * sizeof(uint16_t));
	column.ends = take(reader, (size_t) column.nwords * sizeof(uint32_t));
	column.nbytes = column.ends[column.nwords - 1];
	column.bytes = take(reader, column.nbytes);
	return column;
}

/* Each section must have as many rows as the order gives it. */
static void
check_order(const Reader *reader, const EqlChunk *chunk)
{
	int counts[EQL_CHUNK_MAX_SECTIONS + 1];
	int total = 0;

	if (chunk->order)
	{
		memset(counts, 0, sizeof(counts));
		for (int i = 0; i < chunk->rows; i++)
			counts[chunk->order[i]]++;
	}
	for (int i = 0; i < chunk->sections.count; i++)
	{
		check(reader, !chunk->order || counts[i] == chunk->sections.items[i].rows);
		total += chunk->sections.items[i].rows;
	}
	check(reader, total == chunk->rows);
}

void
eql_chunk_open(EqlHeap *heap, EqlChunk *chunk, EqlText encoded)
{
	Reader reader = {heap, encoded};
	EqlChunkHeader header;

	memcpy(&header, take(&reader, sizeof(header)), sizeof(header));
	if (header.version != EQL_CHUNK_VERSION)
		eql_fail(heap->host, EQL_ERROR_CORRUPT, -1, "chunk of events has unknown version %d",
				 header.version);
	chunk->rows = header.rows;
	chunk->order = header.nsections > 1 ? take(&reader, header.rows) : NULL;
	chunk->sections.count = chunk->columns.count = 0;
	EQL_RESERVE(heap, chunk->columns, 1);
	for (int i = 0; i < header.nsections; i++)
	{
		EqlSectionHeader section;

		memcpy(&section, take(&reader, sizeof(section)), sizeof(section));
		check(&reader, section.ncolumns <= EQL_MAX_COLUMNS);
		EQL_PUSH(heap, chunk->sections, {section.stream, section.rows, section.ncolumns, NULL});
		for (int j = 0; j < section.ncolumns; j++)
			EQL_PUSH(heap, chunk->columns, read_column(&reader, section.rows));
	}
	check(&reader, reader.left.length == 0);
	check_order(&reader, chunk);

	const EqlChunkColumn *columns = chunk->columns.items;

	EQL_EACH(section, chunk->sections)
	{
		section->columns = columns;
		columns += section->ncolumns;
	}
}

EqlDatum
eql_chunk_word(const EqlChunkColumn *column, int code)
{
	if (code < 1 || code > column->nwords)
		return eql_scalar_datum(EQL_NULL);

	size_t end = EQL_MIN(column->ends[code - 1], column->nbytes);
	size_t start = code == 1 ? 0 : EQL_MIN(column->ends[code - 2], end);

	return eql_blob_datum((EqlText){column->bytes + start, end - start});
}

const EqlChunkRun *
eql_chunk_run(const EqlChunkColumn *column, int row)
{
	int low = 0, high = column->nruns - 1;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (column->runs[middle].end <= row)
			low = middle + 1;
		else
			high = middle;
	}
	return &column->runs[low];
}

EqlDatum
eql_chunk_datum(const EqlChunkColumn *column, int row)
{
	if (eql_is_blob(column->type))
		return eql_chunk_word(column, column->codes[row & column->mask]);
	if (column->runs)
		return eql_scalar_datum(eql_int(eql_chunk_run(column, row)->value));
	return eql_scalar_datum(eql_int(column->values[row & column->mask]));
}
