/*
 * variables.c
 *	  Declared variables, and eql_set().
 *
 * A registration locks the variables that it binds and eql_set() updates them, so the two commit in
 * turn: a rule either starts with a value or gets it from the journal.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/variables.h"
#include "pg/convert.h"
#include "pg/journal/control.h"
#include "pg/json.h"
#include "pg/sql.h"

#define SELECT_VARIABLES "SELECT name, type, value, owner FROM eql.variable_catalog"

EqlVariable *
eql_variable_from_json(const char *name, EqlType type, const JsonbValue *value)
{
	EqlVariable *variable = palloc(sizeof(EqlVariable));

	*variable = (EqlVariable){name, type, eql_datum_from_json(value, type, name)};
	return variable;
}

static EqlVariable *
read_variable(const EqlRows *rows, int row)
{
	return eql_variable_from_json(eql_to_utf8(eql_get_text(rows, row, 0)),
								  DatumGetInt32(eql_get(rows, row, 1)),
								  eql_json_value(DatumGetJsonbP(eql_get(rows, row, 2))));
}

static Oid
read_owner(const EqlRows *rows)
{
	return DatumGetObjectId(eql_get(rows, 0, 3));
}

static EqlArgument
value_argument(const EqlVariable *variable)
{
	return eql_arg_pointer(JSONBOID, eql_datum_to_jsonb(variable->initial, variable->type));
}

EqlVariable *
eql_variable_for_user(const char *name, bool lock)
{
	EqlArgument key = eql_arg_text(eql_from_utf8(name));
	EqlRows rows = lock ? EQL_SQL(SELECT_VARIABLES " WHERE name = $1 FOR SHARE", key)
						: EQL_SQL(SELECT_VARIABLES " WHERE name = $1", key);

	if (rows.count == 0)
		return NULL;
	if (!has_privs_of_role(GetUserId(), read_owner(&rows)) && !eql_may_register())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for variable \"%s\"", eql_from_utf8(name)),
				errdetail("Only its owner and roles that may register rules can read it."));
	return read_variable(&rows, 0);
}

List *
eql_variables(bool lock)
{
	EqlRows rows = lock ? EQL_SQL(SELECT_VARIABLES " ORDER BY name FOR SHARE")
						: EQL_SQL(SELECT_VARIABLES " ORDER BY name");
	List *variables = NIL;

	for (int i = 0; i < rows.count; i++)
		variables = lappend(variables, read_variable(&rows, i));
	return variables;
}

/* The variable, locked; fails unless it exists and the current user may change it. */
static EqlVariable *
own_variable(const char *name)
{
	EqlRows rows = EQL_SQL(SELECT_VARIABLES " WHERE name = $1 FOR UPDATE", eql_arg_text(name));

	if (rows.count == 0)
		eql_refuse_unknown("variable", name);
	eql_check_owner(read_owner(&rows), "variable", name);
	return read_variable(&rows, 0);
}

void
eql_variable_create(const EqlVariable *variable)
{
	EQL_SQL("INSERT INTO eql.variable_catalog VALUES ($1, $2, $3, $4)",
			eql_arg_text(eql_from_utf8(variable->name)), eql_arg_oid(GetUserId()),
			eql_arg_int(variable->type), value_argument(variable));
}

void
eql_variable_drop(const char *name)
{
	name = eql_from_utf8(name);
	own_variable(name);

	EqlRows users = EQL_SQL("SELECT name FROM eql.rule_catalog WHERE NOT ended"
							" AND bindings -> 'variables' ? $1 ORDER BY name LIMIT 1",
							eql_arg_text(name));

	if (users.count > 0)
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot drop variable \"%s\" because rule \"%s\" uses it", name,
					   eql_get_text(&users, 0, 0)));
	EQL_SQL("DELETE FROM eql.variable_catalog WHERE name = $1", eql_arg_text(name));
}

/* The value may be of any type: its text is read as that of the variable's. */
static const JsonbValue *
new_value(FunctionCallInfo fcinfo)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, 1);
	JsonbValue *value = palloc(sizeof(JsonbValue));
	Oid output;
	bool varlena;

	if (PG_ARGISNULL(1))
		return NULL;
	if (type == JSONBOID)
		return eql_json_value(PG_GETARG_JSONB_P(1));
	getTypeOutputInfo(type, &output, &varlena);
	*value = eql_json_string(OidOutputFunctionCall(output, PG_GETARG_DATUM(1)));
	return value;
}

EQL_FUNCTION(eql_set);
Datum
eql_set(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_set()");

	const char *name = eql_from_utf8(eql_core_name(eql_required_text(fcinfo, "variable")));
	EqlVariable *variable = own_variable(name);

	variable->initial = eql_datum_from_json(new_value(fcinfo), variable->type, variable->name);
	EQL_SQL("UPDATE eql.variable_catalog SET value = $2 WHERE name = $1", eql_arg_text(name),
			value_argument(variable));
	eql_control_set(variable);
	PG_RETURN_VOID();
}
