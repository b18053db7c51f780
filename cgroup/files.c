#include "cgroup/files.h"

#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "runtime/base/number.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

bool cgroup_read(int dir, const char *file, struct cgroup_text *content)
{
	AUTO_CLOSE int fd = openat(dir, file, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, content->text, sizeof(content->text) - 1);

	content->text[length < 0 ? 0 : length] = '\0';
	return length >= 0;
}

bool cgroup_write(int dir, const char *file, const char *text)
{
	struct error err;

	if (file_put(dir, file, text, &err) == 0)
		return true;
	errno = err.code;
	return false;
}

static const char *after_key(const char *text, const char *key)
{
	while (*text) {
		const char *rest = text_after(text, key);

		if (rest && *rest == ' ')
			return rest + 1;
		text += strcspn(text, "\n");
		text += *text == '\n';
	}
	return "";
}

struct opt_u64 cgroup_text_number(const char *text, const char *key)
{
	struct opt_u64 number = { 0 };
	struct error ignored;
	char word[24];

	if (key)
		text = after_key(text, key);
	snprintf(word, sizeof(word), "%.*s", (int)strcspn(text, " \n"), text);
	if (text_equal(word, "max"))
		return (struct opt_u64){ true, UINT64_MAX };
	number.set = parse_u64(word, UINT64_MAX, &number.value, &ignored) == 0;
	return number;
}

struct opt_u64 cgroup_number(int dir, const char *file, const char *key)
{
	struct cgroup_text content;

	return cgroup_read(dir, file, &content) ? cgroup_text_number(content.text, key)
						: (struct opt_u64){ 0 };
}
