//! An X11 window at the screen's top left, or with `--headless` a surface that shows nowhere, and its swapchain.
//!
//! It prints `window ID` once it is open, and `key KEYCODE` for each key that it gets.

use super::{Commands, Gpu, Image};
use ash::{ext, khr, vk};
use std::cell::Cell;
use std::rc::Rc;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ConfigureWindowAux, ConnectionExt, CreateWindowAux, EventMask, ImageFormat, WindowClass,
};
use x11rb::xcb_ffi::XCBConnection;

const FORMAT: vk::Format = vk::Format::B8G8R8A8_UNORM;

pub struct Window {
    shared: Rc<Shared>,
    /// Each with the semaphore that its present waits for.
    images: Vec<(Image, vk::Semaphore)>,
    pub keeps_images: bool,
    /// Makes the common mistake of a first transition from the top of the pipe, ahead of the acquire's wait.
    pub is_hasty: bool,
}

/// What is destroyed at the end, unless the window was closed before.
struct Shared {
    x11: Option<(XCBConnection, u32)>,
    surfaces: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    surface: Cell<vk::SurfaceKHR>,
    swapchain: Cell<vk::SwapchainKHR>,
}

/// An image that is ready to be presented.
pub struct Drawn {
    swapchain: vk::SwapchainKHR,
    index: u32,
    semaphore: vk::Semaphore,
}

impl Shared {
    fn destroy(&self) {
        call!(self.swapchains.destroy_swapchain(self.swapchain.take(), None));
        call!(self.surfaces.destroy_surface(self.surface.take(), None));
    }
}

impl Window {
    pub fn open(gpu: &Gpu, size: u32) -> Self {
        let x11 = (!gpu.is_headless).then(|| open_x11_window(size as u16));
        let surface = if let Some((connection, id)) = &x11 {
            let info = vk::XcbSurfaceCreateInfoKHR::default().connection(connection.get_raw_xcb_connection());
            call!(
                khr::xcb_surface::Instance::new(&gpu.entry, &gpu.instance).create_xcb_surface(&info.window(*id), None)
            )
        } else {
            let maker = ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance);
            call!(maker.create_headless_surface(&Default::default(), None))
        };
        let (surface, surfaces) = (surface.unwrap(), khr::surface::Instance::new(&gpu.entry, &gpu.instance));
        assert!(call!(surfaces.get_physical_device_surface_support(gpu.physical, 0, surface)).unwrap());
        let swapchains = khr::swapchain::Device::new(&gpu.instance, &gpu.device);
        let shared = Rc::new(Shared { x11, surfaces, swapchains, surface: surface.into(), swapchain: Cell::default() });
        let mut window = Self { shared: shared.clone(), images: Vec::new(), keeps_images: false, is_hasty: false };
        window.make_swapchain(gpu, size);
        shared.x11.iter().for_each(|(_, id)| println!("window {id}"));
        gpu.at_end(move |_| shared.destroy());
        window
    }

    pub fn resize(&mut self, gpu: &Gpu, size: u32) {
        if let Some((connection, id)) = &self.shared.x11 {
            let change = ConfigureWindowAux::new().width(size).height(size);
            connection.configure_window(*id, &change).unwrap().check().unwrap();
        }
        gpu.wait_idle();
        self.make_swapchain(gpu, size);
    }

    pub fn print_pixel_on_screen(&self) {
        let Some((x11, id)) = &self.shared.x11 else { return };
        let pixel = x11.get_image(ImageFormat::Z_PIXMAP, *id, 9, 9, 1, 1, u32::MAX).unwrap().reply().unwrap().data;
        println!("on screen {} {} {}", pixel[2], pixel[1], pixel[0]);
    }

    pub fn close(self, gpu: &Gpu) {
        gpu.wait_idle();
        self.shared.destroy();
    }

    fn make_swapchain(&mut self, gpu: &Gpu, size: u32) {
        let Shared { surfaces, swapchains, surface, swapchain, .. } = &*self.shared;
        let limits = call!(surfaces.get_physical_device_surface_capabilities(gpu.physical, surface.get())).unwrap();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.get())
            .min_image_count(limits.min_image_count.max(3))
            .image_format(FORMAT)
            .image_extent(vk::Extent2D { width: size, height: size })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO)
            .old_swapchain(swapchain.get());
        let old = swapchain.replace(call!(swapchains.create_swapchain(&info, None)).unwrap());
        call!(swapchains.destroy_swapchain(old, None));
        let images = call!(swapchains.get_swapchain_images(swapchain.get())).unwrap().into_iter().map(|raw| {
            let (view, memory, layout) = Default::default();
            (Image { raw, view, memory, format: FORMAT, size, layout }, gpu.semaphore())
        });
        self.images = images.collect();
    }

    /// Ends the commands with a blit of `shown` to the window, and submits them.
    pub fn draw(&self, commands: Commands, shown: &Image, acquired: vk::Semaphore, done: vk::Fence) -> Drawn {
        while let Some(event) = self.shared.x11.as_ref().and_then(|(x11, _)| x11.poll_for_event().unwrap()) {
            if let Event::KeyPress(press) = event {
                println!("key {}", press.detail);
            }
        }
        let swapchain = self.shared.swapchain.get();
        let next = call!(self.shared.swapchains.acquire_next_image(swapchain, u64::MAX, acquired, vk::Fence::null()));
        let index = next.unwrap().0;
        let (image, semaphore) = &self.images[index as usize];
        if self.is_hasty {
            image.layout.set(vk::ImageLayout::UNDEFINED);
            commands.hasty_transition(image, vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        }
        if self.keeps_images && image.layout.get() != vk::ImageLayout::UNDEFINED {
            commands.transition(image, vk::ImageLayout::GENERAL);
        } else {
            image.layout.set(vk::ImageLayout::UNDEFINED);
            commands.blit(shown, image);
        }
        commands.transition(image, vk::ImageLayout::PRESENT_SRC_KHR);
        let (acquired, drawn) = ([acquired], [*semaphore]);
        let submit = vk::SubmitInfo::default().wait_semaphores(&acquired).signal_semaphores(&drawn);
        let stage = if self.is_hasty { vk::PipelineStageFlags::TRANSFER } else { vk::PipelineStageFlags::ALL_COMMANDS };
        commands.submit(submit.wait_dst_stage_mask(&[stage]), done);
        Drawn { swapchain, index, semaphore: *semaphore }
    }

    /// Presents images of this window or of others, in one call.
    pub fn present(&self, gpu: &Gpu, drawn: &[Drawn]) {
        let (swapchains, indices): (Vec<_>, Vec<_>) = drawn.iter().map(|it| (it.swapchain, it.index)).unzip();
        let semaphores: Vec<_> = drawn.iter().map(|it| it.semaphore).collect();
        let present = vk::PresentInfoKHR::default().wait_semaphores(&semaphores).swapchains(&swapchains);
        call!(self.shared.swapchains.queue_present(gpu.queue, &present.image_indices(&indices))).unwrap();
    }

    pub fn show(&self, commands: Commands, shown: &Image, acquired: vk::Semaphore, done: vk::Fence) {
        self.present(commands.gpu, &[self.draw(commands, shown, acquired, done)]);
    }
}

fn open_x11_window(size: u16) -> (XCBConnection, u32) {
    let (connection, screen) = XCBConnection::connect(None).expect("--window needs an X11 display");
    let (root, id) = (connection.setup().roots[screen].root, connection.generate_id().unwrap());
    let keys = CreateWindowAux::new().event_mask(EventMask::KEY_PRESS);
    connection.create_window(0, id, root, 0, 0, size, size, 0, WindowClass::INPUT_OUTPUT, 0, &keys).unwrap();
    connection.map_window(id).unwrap().check().unwrap();
    (connection, id)
}
