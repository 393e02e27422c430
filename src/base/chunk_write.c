/*
 * chunk_write.c
 *	  Collecting events by column, and encoding them as a chunk.
 *
 * A dictionary numbers its words in the order first used, so dropping the newest events drops the
 * newest words: nothing of a rolled-back event stays in the chunk.
 */
#include "base/chunk_format.h"
#include "base/hash.h"

/* A chunk is full once it holds about this much. */
#define FULL_BYTES ((size_t) 4 * 1024 * 1024)

/* The points of one scan share their time. Shorter runs would save little, and be slow to read. */
#define LEAST_MEAN_RUN 4

typedef struct Word
{
	uint32_t hash;
	uint32_t end;
} Word;

typedef struct Column
{
	EqlType type;
	int64_t *values;
	uint16_t *codes;
	EQL_VECTOR(Word) words;
	EqlBuffer bytes;
	uint16_t *slots; /* codes, by hash */
	uint32_t nslots;
	int last_code;
	bool in_turn; /* it came just after the code before it */
	EqlSpread spread;
	int runs; /* of equal values, if that is the spread */
} Column;

typedef struct Section
{
	int32_t stream;
	int rows;
	int capacity;
	int ncolumns;
	Column *columns;
} Section;

struct EqlChunkWriter
{
	EqlHeap *heap;
	size_t bytes;
	EQL_VECTOR(uint8_t) order;
	EQL_VECTOR(Section) sections; /* those from nused on are empty, and kept for their memory */
	int nused;
	int last_section;
	bool surveyed; /* the columns' spreads are up to date */
};

EqlChunkWriter *
eql_chunk_writer_create(EqlHeap *heap)
{
	EqlChunkWriter *writer = EQL_NEW(heap, EqlChunkWriter);

	writer->heap = heap;
	return writer;
}

EQL_INLINE EqlText
word_text(const Column *column, int code)
{
	uint32_t start = code == 1 ? 0 : column->words.items[code - 2].end;

	return (EqlText){column->bytes.items + start, column->words.items[code - 1].end - start};
}

/* The slot that holds this code; for code 0, the free slot for this hash. */
static uint16_t *
slot_of(const Column *column, uint32_t hash, int code)
{
	while (column->slots[hash & (column->nslots - 1)] != code)
		hash++;
	return &column->slots[hash & (column->nslots - 1)];
}

static void
grow_slots(EqlHeap *heap, Column *column)
{
	uint32_t nslots = EQL_MAX(column->nslots * 4, 16);
	uint16_t *slots = EQL_NEW_ARRAY(heap, uint16_t, nslots);

	eql_free(heap, column->slots, column->nslots * sizeof(uint16_t));
	column->slots = slots;
	column->nslots = nslots;
	for (int i = 0; i < column->words.count; i++)
		*slot_of(column, column->words.items[i].hash, 0) = (uint16_t) (i + 1);
}

static int
add_word(EqlChunkWriter *writer, Column *column, EqlText text, uint32_t hash)
{
	eql_check_blob_length(writer->heap->host, text.length);
	if ((uint32_t) column->words.count >= column->nslots / 3)
		grow_slots(writer->heap, column);
	EQL_RESERVE(writer->heap, column->words, column->words.count + 1);
	EQL_RESERVE(writer->heap, column->bytes, 1);
	eql_buffer_append(writer->heap, &column->bytes, text);
	column->words.items[column->words.count++] = (Word){hash, (uint32_t) column->bytes.count};
	*slot_of(column, hash, 0) = (uint16_t) column->words.count;
	writer->bytes += text.length;
	return column->words.count;
}

static int
look_up(EqlChunkWriter *writer, Column *column, EqlText text)
{
	uint32_t hash = (uint32_t) XXH3_64bits(text.bytes, text.length);

	for (uint32_t at = hash; column->nslots > 0; at++)
	{
		int code = column->slots[at & (column->nslots - 1)];

		if (code == 0)
			break;
		if (column->words.items[code - 1].hash == hash &&
			eql_text_equal(text, word_text(column, code)))
			return code;
	}
	return add_word(writer, column, text, hash);
}

/* A collector repeats one word, or goes through the same ones in turn. Neither needs hashing. */
EQL_INLINE int
code_of(EqlChunkWriter *writer, Column *column, EqlText text)
{
	int last = column->last_code;

	if (column->in_turn && last < column->words.count &&
		eql_text_equal(text, word_text(column, last + 1)))
		return ++column->last_code;
	if (last && eql_text_equal(text, word_text(column, last)))
		return last;
	column->last_code = look_up(writer, column, text);
	column->in_turn = column->last_code == last + 1;
	return column->last_code;
}

static size_t
entry_size(const Column *column)
{
	return eql_is_blob(column->type) ? sizeof(uint16_t) : sizeof(int64_t);
}

static void *
entries(const Column *column)
{
	return eql_is_blob(column->type) ? (void *) column->codes : column->values;
}

static size_t
row_size(const Section *section)
{
	size_t size = 0;

	for (int i = 0; i < section->ncolumns; i++)
		size += entry_size(&section->columns[i]);
	return size;
}

/* All columns' entries share one block, so that growing cannot fail halfway. */
static void
grow_section(EqlHeap *heap, Section *section)
{
	int capacity = EQL_MAX(section->capacity * 2, 4);
	void *old = section->ncolumns ? entries(&section->columns[0]) : NULL;
	char *block = section->ncolumns ? eql_alloc(heap, row_size(section) * capacity) : NULL;

	for (Column *column = section->columns; column < section->columns + section->ncolumns; column++)
	{
		if (old)
			memcpy(block, entries(column), entry_size(column) * section->rows);
		column->values = (int64_t *) block;
		column->codes = (uint16_t *) block;
		block += entry_size(column) * capacity;
	}
	eql_free(heap, old, row_size(section) * section->capacity);
	section->capacity = capacity;
}

static bool
fits(const Section *section, const EqlStream *stream)
{
	if (section->stream != stream->id || section->ncolumns != stream->ncolumns)
		return false;
	for (int i = 0; i < stream->ncolumns; i++)
		if (section->columns[i].type != stream->columns[i].type)
			return false;
	return true;
}

static int
find_section(EqlChunkWriter *writer, const EqlStream *stream)
{
	int found = 0;

	while (found < writer->sections.count && !fits(&writer->sections.items[found], stream))
		found++;
	if (found < writer->nused)
		return found;
	if (found == writer->sections.count)
	{
		Column *columns = EQL_NEW_ARRAY(writer->heap, Column, stream->ncolumns);

		for (int i = 0; i < stream->ncolumns; i++)
			columns[i].type = stream->columns[i].type;
		EQL_PUSH(writer->heap, writer->sections,
				 {.stream = stream->id, .ncolumns = stream->ncolumns, .columns = columns});
	}

	Section section = writer->sections.items[found];

	writer->sections.items[found] = writer->sections.items[writer->nused];
	writer->sections.items[writer->nused] = section;
	return writer->nused++;
}

void
eql_chunk_append(EqlChunkWriter *writer, const EqlStream *stream, const EqlDatum *row)
{
	if (writer->last_section >= writer->nused ||
		!fits(&writer->sections.items[writer->last_section], stream))
		writer->last_section = find_section(writer, stream);

	Section *section = &writer->sections.items[writer->last_section];
	int at = section->rows;

	if (at == section->capacity)
		grow_section(writer->heap, section);
	for (int i = 0; i < section->ncolumns; i++)
	{
		Column *column = &section->columns[i];

		if (!eql_is_blob(column->type))
			column->values[at] = row[i].value.i; /* NOLINT(clang-analyzer-core.*): fits() */
		else if (eql_is_null(row[i].value))
			column->codes[at] = 0;
		else
			column->codes[at] = (uint16_t) code_of(writer, column, eql_datum_text(row[i]));
	}
	EQL_PUSH(writer->heap, writer->order, (uint8_t) writer->last_section);
	section->rows++;
	writer->bytes += (size_t) section->ncolumns * sizeof(uint32_t); /* near enough */
	writer->surveyed = false;
}

void
eql_chunk_append_section(EqlChunkWriter *writer, const EqlChunkSection *section)
{
	EqlColumn columns[EQL_MAX_COLUMNS];
	EqlDatum event[EQL_MAX_COLUMNS];
	EqlStream stream = {.id = section->stream, .ncolumns = section->ncolumns, .columns = columns};

	for (int i = 0; i < section->ncolumns; i++)
		columns[i].type = section->columns[i].type;
	for (int row = 0; row < section->rows; row++)
	{
		for (int i = 0; i < section->ncolumns; i++)
			event[i] = eql_chunk_datum(&section->columns[i], row);
		eql_chunk_append(writer, &stream, event);
	}
}

int
eql_chunk_count(const EqlChunkWriter *writer)
{
	return writer->order.count;
}

bool
eql_chunk_is_full(const EqlChunkWriter *writer)
{
	return writer->order.count == EQL_CHUNK_MAX_ROWS || writer->bytes >= FULL_BYTES ||
		   writer->nused == EQL_CHUNK_MAX_SECTIONS;
}

/* Drops the words that no remaining row uses, newest first, which keeps the probe chains whole. */
static void
truncate_words(EqlChunkWriter *writer, Column *column, int rows)
{
	int keep = 0;

	for (int i = rows - 1; i >= 0 && keep < EQL_MIN(column->words.count, i + 1); i--)
		keep = EQL_MAX(keep, column->codes[i]);
	while (column->words.count > keep)
	{
		int code = column->words.count;
		size_t length = word_text(column, code).length;

		*slot_of(column, column->words.items[code - 1].hash, code) = 0;
		column->bytes.count -= (int) length;
		writer->bytes -= length;
		column->words.count--;
	}
	column->last_code = 0;
}

void
eql_chunk_truncate(EqlChunkWriter *writer, int rows)
{
	while (writer->order.count > rows)
	{
		Section *section = &writer->sections.items[writer->order.items[--writer->order.count]];

		section->rows--;
		writer->bytes -= (size_t) section->ncolumns * sizeof(uint32_t);
	}
	for (Section *section = writer->sections.items;
		 section && section < writer->sections.items + writer->nused; section++)
		for (int i = 0; i < section->ncolumns; i++)
			if (section->columns[i].words.count > 0)
				truncate_words(writer, &section->columns[i], section->rows);
	while (writer->nused > 0 && writer->sections.items[writer->nused - 1].rows == 0)
		writer->nused--;
	writer->surveyed = false;
}

static EqlSpread
survey_runs(Column *column, int rows)
{
	if (eql_is_blob(column->type) || column->type == EQL_TYPE_FLOAT)
		return EQL_SPREAD_EACH;
	column->runs = 1;
	for (int i = 1; i < rows; i++)
		column->runs += column->values[i] != column->values[i - 1];
	return column->runs <= rows / LEAST_MEAN_RUN ? EQL_SPREAD_RUNS : EQL_SPREAD_EACH;
}

static EqlSpread
survey(Column *column, int rows)
{
	const char *first = entries(column);
	size_t size = entry_size(column);

	if (memcmp(first, first + size, size * (size_t) (rows - 1)) != 0)
		return survey_runs(column, rows);
	if (eql_is_blob(column->type) ? column->codes[0] == 0 : column->values[0] == EQL_NULL_BITS)
		return EQL_SPREAD_NULL;
	return EQL_SPREAD_CONSTANT;
}

/* Where the encoding goes; with no bytes, it is only measured. */
typedef struct Encoding
{
	char *bytes;
	size_t size;
} Encoding;

static void
put(Encoding *out, const void *bytes, size_t size)
{
	if (out->bytes && size > 0)
		memcpy(out->bytes + out->size, bytes, size);
	out->size += size;
}

static void
put_runs(Encoding *out, const Column *column, int rows)
{
	uint16_t runs = (uint16_t) column->runs;

	put(out, &runs, sizeof(runs));
	for (int end = 1; out->bytes && end <= rows; end++)
		if (end == rows || column->values[end] != column->values[end - 1])
			put(out, &(EqlChunkRun){column->values[end - 1], (uint16_t) end}, sizeof(EqlChunkRun));
	out->size += out->bytes ? 0 : sizeof(EqlChunkRun) * runs;
}

static void
put_column(Encoding *out, const Column *column, int rows)
{
	uint8_t header[2] = {column->type, column->spread};
	uint16_t nwords = (uint16_t) column->words.count;

	put(out, header, sizeof(header));
	if (column->spread == EQL_SPREAD_RUNS)
		put_runs(out, column, rows);
	if (column->spread == EQL_SPREAD_NULL || column->spread == EQL_SPREAD_RUNS)
		return;
	if (eql_is_blob(column->type))
		put(out, &nwords, sizeof(nwords));
	put(out, entries(column), entry_size(column) * (column->spread == EQL_SPREAD_EACH ? rows : 1));
	EQL_EACH(word, column->words)
		put(out, &word->end, sizeof(word->end));
	put(out, column->bytes.items, (size_t) column->bytes.count);
}

static size_t
encode(EqlChunkWriter *writer, Encoding out)
{
	EqlChunkHeader header = {EQL_CHUNK_VERSION, (uint8_t) writer->nused,
							 (uint16_t) writer->order.count};

	put(&out, &header, sizeof(header));
	if (writer->nused > 1)
		put(&out, writer->order.items, (size_t) writer->order.count);
	for (int i = 0; i < writer->nused; i++)
	{
		const Section *section = &writer->sections.items[i];
		EqlSectionHeader section_header = {section->stream, (uint16_t) section->rows,
										   (uint16_t) section->ncolumns};

		put(&out, &section_header, sizeof(section_header));
		for (int j = 0; j < section->ncolumns; j++)
		{
			if (!writer->surveyed)
				section->columns[j].spread = survey(&section->columns[j], section->rows);
			put_column(&out, &section->columns[j], section->rows);
		}
	}
	writer->surveyed = true;
	return out.size;
}

size_t
eql_chunk_size(EqlChunkWriter *writer)
{
	return encode(writer, (Encoding){});
}

void
eql_chunk_encode(EqlChunkWriter *writer, char *into)
{
	encode(writer, (Encoding){.bytes = into});
}
