/*
 * builtin.c
 *	  The streams that exist without being declared. Journals hold them, so columns never move.
 */
#include "lang/compile.h"

/* clang-format off */
#define TEXT(name) {name, EQL_TYPE_TEXT}
#define FLOAT(name) {name, EQL_TYPE_FLOAT}
#define TIME(name) {name, EQL_TYPE_TIME}
#define JSON(name) {name, EQL_TYPE_JSON}
/* clang-format on */

#define COLUMNS(...) ((const EqlColumn[]){__VA_ARGS__})
#define STREAM(id, name, ts, ...)                                                                  \
	[id] = {id, name, EQL_LENGTH(COLUMNS(__VA_ARGS__)), COLUMNS(__VA_ARGS__), ts}
#define EVENTS(id, name, ...)                                                                      \
	STREAM(id, name, EQL_LENGTH(COLUMNS(__VA_ARGS__)), __VA_ARGS__, TIME("ts"))

static const EqlStream streams[] = {
	EVENTS(EQL_STREAM_POINT, "Point", TEXT("tag_id"), FLOAT("value"), TEXT("quality"),
		   TEXT("site_id"), TEXT("asset_id"), TEXT("unit"), TEXT("java_type"), TEXT("text_value")),
	EVENTS(EQL_STREAM_ALARM, "Alarm", TEXT("tag_id"), TEXT("alarm_band"), FLOAT("value"),
		   FLOAT("threshold"), TEXT("priority"), TEXT("band_message")),
	EVENTS(EQL_STREAM_ASSET_DATA, "AssetData", TEXT("asset_id"), JSON("values")),
	EVENTS(EQL_STREAM_ASSET_EVENT, "AssetEvent", TEXT("asset_id"), TEXT("event_type"),
		   TEXT("details")),
	EVENTS(EQL_STREAM_ASSET_ALARM, "AssetAlarm", TEXT("asset_id"), TEXT("alarm_band"),
		   TEXT("priority"), TEXT("message")),
	EVENTS(EQL_STREAM_ASSET_COMMAND, "AssetCommand", TEXT("asset_id"), TEXT("command"),
		   JSON("args")),
	EVENTS(EQL_STREAM_ASSET_AGGREGATION, "AssetAggregation", TEXT("asset_id"), TEXT("window"),
		   TEXT("agg_type"), FLOAT("value"), JSON("values")),
	EVENTS(EQL_STREAM_ASSET_CONTEXT, "AssetContext", TEXT("asset_id"), TEXT("context_key"),
		   TEXT("before"), TEXT("after")),
	EVENTS(EQL_STREAM_CALENDAR, "Calendar", TEXT("shift_id"), TEXT("calendar_id"), TEXT("event"),
		   TIME("start_time"), TIME("end_time")),
	EVENTS(EQL_STREAM_WORK_ORDER, "WorkOrder", TEXT("order_id"), TEXT("status"),
		   TEXT("prev_status"), TEXT("asset_id"), TEXT("product_id")),
	EVENTS(EQL_STREAM_OEE, "OEE", TEXT("order_id"), TEXT("asset_id"), FLOAT("oee"),
		   FLOAT("availability"), FLOAT("performance"), FLOAT("quality")),
	EVENTS(EQL_STREAM_LOG, "Log", TEXT("module"), TEXT("level"), TEXT("code"), TEXT("summary")),
	EVENTS(EQL_STREAM_OS_PERFORMANCE, "OSPerformance", TEXT("host"), FLOAT("cpu"), FLOAT("memory"),
		   FLOAT("disk")),
	EVENTS(EQL_STREAM_TEST, "Test", TEXT("name"), FLOAT("value")),
	STREAM(EQL_STREAM_DATE_TIME, "DateTime", 0, TIME("ts")),
	STREAM(EQL_STREAM_PING, "Ping", 0, TIME("ts")),
	STREAM(EQL_STREAM_ASSETS, "eql.assets", -1, TEXT("asset_id"), TEXT("category"),
		   TEXT("calendar_id"), JSON("params"), {"change", EQL_TYPE_INT}),
	STREAM(EQL_STREAM_ACKNOWLEDGEMENT, "acknowledgements", -1, TEXT("key"), TEXT("alarm")),
};

const EqlStream *
eql_builtin_stream(int32_t id)
{
	return id >= EQL_STREAM_POINT && id < EQL_LENGTH(streams) ? &streams[id] : NULL;
}
