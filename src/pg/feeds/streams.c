/*
 * streams.c
 *	  The streams that tables and channels feed.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "pg/convert.h"
#include "pg/feeds/feeds.h"
#include "pg/feeds/streams.h"
#include "pg/feeds/triggers.h"
#include "pg/sql.h"

const EqlStreamEntry *
eql_stream_to_feed(const char *name)
{
	(void) eql_declared_stream(name, true);

	const EqlStreamEntry *entry = eql_stream_by_name(name);

	if (entry == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("stream \"%s\" does not exist", name),
				errhint("eql.streams lists the streams, and eql_define() declares one."));
	eql_stream_check_privilege(entry, GetUserId(), ACL_INSERT);
	return entry;
}

EqlStream *
eql_stream_of_table(Oid table, const char *name, EqlColumn last)
{
	EqlRows attributes =
		EQL_SQL("SELECT attname, atttypid FROM pg_attribute"
				" WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
				eql_arg_oid(table));
	EqlColumn *columns = palloc(sizeof(EqlColumn) * (attributes.count + 1));
	EqlStream *stream = palloc(sizeof(EqlStream));

	if (attributes.count >= EQL_MAX_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("table \"%s\" has more than %d columns", get_rel_name(table),
					   EQL_MAX_COLUMNS - 1));
	for (int i = 0; i < attributes.count; i++)
		columns[i] = (EqlColumn){eql_core_name(eql_get_text(&attributes, i, 0)),
								 eql_type_of_oid(DatumGetObjectId(eql_get(&attributes, i, 1)))};
	columns[attributes.count] = last;
	*stream = (EqlStream){0, eql_to_utf8(name), attributes.count + 1, columns, -1};
	return stream;
}

void
eql_feeds_check_unused(int32 stream)
{
	EqlRows feeds = EQL_SQL("SELECT 'table ' || source FROM eql.attachment_catalog"
							" WHERE stream = $1 AND " EQL_IS_ATTACHED
							" UNION ALL SELECT 'channel ' || quote_ident(channel)"
							" FROM eql.channel_catalog WHERE stream = $1",
							eql_arg_int(stream));

	if (feeds.count > 0)
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot drop the stream because %s feeds it", eql_get_text(&feeds, 0, 0)),
				errhint("Call eql_detach() or eql_unlisten() first."));
}

void
eql_feeds_hand_over(Oid role, Oid heir)
{
	if (OidIsValid(heir))
		EQL_SQL("WITH tables AS (UPDATE eql.attachment_catalog SET sender = $2 WHERE sender = $1)"
				" UPDATE eql.channel_catalog SET owner = $2 WHERE owner = $1",
				eql_arg_oid(role), eql_arg_oid(heir));
	else
		EQL_SQL("WITH tables AS (DELETE FROM eql.attachment_catalog WHERE sender = $1)"
				" DELETE FROM eql.channel_catalog WHERE owner = $1",
				eql_arg_oid(role));

	/* Other sessions keep their mappings until they hear of a change to some table. */
	CacheInvalidateRelcacheByRelid(eql_own_relation("attachment_catalog"));
}
