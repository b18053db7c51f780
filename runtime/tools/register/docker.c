/* Docker has one file, daemon.json. It is written anew, with every other member as and where it was. */
#include "runtime/base/json_write.h"
#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "runtime/tools/register/engine.h"

#define EACH_MEMBER(member, object)                                                                          \
	for (const struct json *(member) = (object) ? (object)->first : NULL; member;                        \
	     (member) = (member)->next)

static int check(const struct engine_edit *edit, const struct json *root, struct error *err)
{
	const struct json *runtimes = json_get(root, "runtimes"), *chosen = json_get(root, "default-runtime");

	if (json_expect(root, JSON_OBJECT, err) < 0 || json_expect(runtimes, JSON_OBJECT, err) < 0)
		return -1;
	if (edit->remove && chosen && engine_runtime_is_ours(chosen->text))
		return JSON_FAIL(chosen, err,
				 "is %s, and Docker would not start without it; change that first",
				 chosen->text);
	for (size_t i = 0; !edit->remove && engine_runtimes[i]; i++) {
		const struct json *entry = json_get(runtimes, engine_runtimes[i]);

		if (json_expect(entry, JSON_OBJECT, err) < 0)
			return -1;
		if (json_get(entry, "runtimeType"))
			return JSON_FAIL(entry, err, "the name is taken by a containerd shim");
	}
	return 0;
}

static bool is_up_to_date(const struct engine_edit *edit, const struct json *runtimes)
{
	for (size_t i = 0; engine_runtimes[i]; i++) {
		const struct json *entry = json_get(runtimes, engine_runtimes[i]),
				  *path = json_get(entry, "path");
		const char *wanted = path_from(edit->arena, edit->bindir, engine_runtimes[i]);

		if (edit->remove ? entry != NULL : !path || !text_equal(path->text, wanted))
			return false;
	}
	return true;
}

/* What the operator added to one of our entries, such as runtimeArgs, stays. */
static void write_entry(struct json_writer *out, const char *name, const char *path, const struct json *old)
{
	json_open_object(out, name);
	json_put_string(out, "path", path);
	EACH_MEMBER(member, old)
		if (!text_equal(member->key, "path"))
			json_put_tree(out, member->key, member);
	json_close_object(out);
}

static void write_runtimes(struct json_writer *out, const struct engine_edit *edit, const struct json *old)
{
	bool has_others = false;

	EACH_MEMBER(member, old)
		has_others |= !engine_runtime_is_ours(member->key);
	if (edit->remove && !has_others)
		return;
	json_open_object(out, "runtimes");
	EACH_MEMBER(member, old)
		if (!engine_runtime_is_ours(member->key))
			json_put_tree(out, member->key, member);
	for (const char *const *name = engine_runtimes; !edit->remove && *name; name++)
		write_entry(out, *name, path_from(edit->arena, edit->bindir, *name), json_get(old, *name));
	json_close_object(out);
}

static const char *write_document(const struct engine_edit *edit, const struct json *root)
{
	struct json_writer *out = json_writer_new(edit->arena, JSON_INDENTED);
	bool written = false;

	json_open_object(out, NULL);
	EACH_MEMBER(member, root) {
		if (text_equal(member->key, "runtimes")) {
			write_runtimes(out, edit, member);
			written = true;
		} else {
			json_put_tree(out, member->key, member);
		}
	}
	if (!written)
		write_runtimes(out, edit, NULL);
	json_close_object(out);
	return json_writer_finish(out).data;
}

int docker_edit(struct engine_edit *edit, struct error *err)
{
	const struct bytes *text = &edit->before;
	bool blank = strspn(text->data, " \t\r\n") == text->length;
	struct json *root = NULL;

	if ((!blank && json_parse(edit->arena, text->data, text->length, &root, err) < 0) ||
	    check(edit, root, err) < 0) {
		edit->snippet = edit->remove ? NULL : write_document(edit, NULL);
		return -1;
	}
	if (!is_up_to_date(edit, json_get(root, "runtimes")))
		edit->after = write_document(edit, root);
	return 0;
}
