# make OUT=FOLDER
CFLAGS := -O2 -g -Wall -Wextra -Werror

all: $(OUT)/storage $(OUT)/threads $(OUT)/frame_clock.so

$(OUT)/%: %.c compute.c compute.h $(OUT)/sum.h
	$(CC) $(CFLAGS) -I$(OUT) -o $@ $< compute.c -lvulkan -pthread

$(OUT)/sum.h: sum.comp
	@mkdir -p $(OUT)
	glslangValidator --quiet -V --vn sum_code -o $@ $<

$(OUT)/frame_clock.so: frame_clock.c frame_clock.json
	@mkdir -p $(OUT)
	cp frame_clock.json $(OUT)
	$(CC) $(CFLAGS) -shared -fPIC -Wl,-z,nodelete -o $@ $< -ldl
