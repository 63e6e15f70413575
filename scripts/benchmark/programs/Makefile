# make OUT=FOLDER
CFLAGS := -O2 -g -Wall -Wextra -Werror

all: $(OUT)/storage $(OUT)/threads

$(OUT)/%: %.c compute.c compute.h $(OUT)/sum.h
	$(CC) $(CFLAGS) -I$(OUT) -o $@ $< compute.c -lvulkan -pthread

$(OUT)/sum.h: sum.comp
	@mkdir -p $(OUT)
	glslangValidator --quiet -V --vn sum_code -o $@ $<
